/**
 * Frozen views of the tables, and the epochs that say what has changed. The task thread freezes and
 * parks, and other threads may read each view.
 */
package io.spillway.snapshot;
