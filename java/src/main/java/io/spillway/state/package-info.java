/**
 * Flink's five kinds of state, their registration and their migration. The task thread enters it,
 * and so do the threads of queryable state.
 */
package io.spillway.state;
