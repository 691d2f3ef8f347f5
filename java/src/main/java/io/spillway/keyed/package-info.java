/**
 * The keyed backend as Flink sees it, and the only place that puts one together. The task thread
 * enters it, but any thread may close it.
 */
package io.spillway.keyed;
