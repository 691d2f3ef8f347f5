/**
 * Lookup: where each entry is among the hot tables, the write-back cache and the store, and how one
 * moves between them. The task thread enters it, and queries do under the lock of the tiers.
 */
package io.spillway.table;
