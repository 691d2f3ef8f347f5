/**
 * Streams snapshots into the store as bytes. The task thread enters it before the job starts, and
 * threads of its own restore key groups side by side.
 */
package io.spillway.restore;
