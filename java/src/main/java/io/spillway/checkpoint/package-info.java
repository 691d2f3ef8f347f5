/**
 * Turns frozen views into checkpoints and savepoints. The task thread freezes, and Flink's
 * asynchronous threads write, with a few more for a snapshot of several files.
 */
package io.spillway.checkpoint;
