/**
 * Eviction, loading, parking and TTL sweeps, in slices between the job's accesses. Only the task
 * thread enters it.
 */
package io.spillway.upkeep;
