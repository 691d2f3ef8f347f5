/**
 * Reads and writes the files of Spillway's checkpoints in plain Java, so that the tool needs no
 * native library. A reader or a writer belongs to one thread.
 */
package io.spillway.format;
