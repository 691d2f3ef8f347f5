/**
 * Gives each place in state a value of its own when the job stores one object in several, while
 * state holds the job's own objects. Only the task thread enters it.
 */
package io.spillway.alias;
