/**
 * Reads the snapshots of Flink's own backends as entries, for restores and for the tool. A reader
 * belongs to one thread, and RocksDB's has threads of its own that download and read ahead.
 */
package io.spillway.foreign;
