/**
 * The batching sink's buffer and its sender. The task thread adds records, and the sink's own
 * thread sends them.
 */
package io.spillway.batch;
