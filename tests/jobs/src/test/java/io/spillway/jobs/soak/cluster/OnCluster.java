package io.spillway.jobs.soak.cluster;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.ExtendWith;

/** Marks tests that take the {@link Session}, and watch its TaskManagers through {@code /proc}. */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@Tag("distribution")
@Tag("linux")
@ExtendWith(Session.Shared.class)
@interface OnCluster {}
