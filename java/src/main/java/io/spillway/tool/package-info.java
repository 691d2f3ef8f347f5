/**
 * The command line for inspecting, verifying and exporting snapshots. It runs on one thread,
 * without the native library.
 */
package io.spillway.tool;
