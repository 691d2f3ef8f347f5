/**
 * The hash tables of entries on the heap, and the count of their bytes. The task thread changes
 * them. Snapshot threads read frozen segments, and queries read under a sequence lock.
 */
package io.spillway.hot;
