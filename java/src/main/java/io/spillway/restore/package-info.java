/**
 * Streams snapshots into the store as bytes. The task thread enters it before the job starts, and
 * threads of its own fetch files ahead.
 */
package io.spillway.restore;
