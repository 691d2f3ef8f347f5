/**
 * State V2 on Flink 2.1 and later: a record whose state is on the disk pauses, and others go on
 * while the disk reads. Only the task thread enters it. Its classes cannot load on earlier Flinks.
 */
package io.spillway.async;
