/**
 * The sizes that Spillway refuses, and the errors that name a state and stop its backend. A check
 * belongs to one thread.
 */
package io.spillway.limits;
