/**
 * Reads the JVM's memory and collector beans for Rust. One monitor thread for each JVM enters it,
 * and so do the collectors' notifications.
 */
package io.spillway.heap;
