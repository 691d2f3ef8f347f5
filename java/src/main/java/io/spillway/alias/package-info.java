/**
 * Keeps one object of the job's from being the value of several places in state. Only the task
 * thread enters it.
 */
package io.spillway.alias;
