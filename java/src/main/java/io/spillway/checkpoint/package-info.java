/**
 * Turns frozen views into checkpoints and savepoints. The task thread freezes, and Flink's
 * asynchronous threads write.
 */
package io.spillway.checkpoint;
