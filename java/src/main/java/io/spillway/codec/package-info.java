/**
 * The bytes of keys, values, lists and maps, and the map that the heap holds. Each thread has
 * codecs of its own.
 */
package io.spillway.codec;
