/**
 * The native library: its loading, its methods, and a handle for each thing that it owns. Any
 * thread may enter it, but the calls on one handle take turns.
 */
package io.spillway.bridge;
