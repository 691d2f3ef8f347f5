/**
 * Follows objects that have spilled while the job may still hold them, so that its changes are
 * kept. Only the task thread enters it.
 */
package io.spillway.retention;
