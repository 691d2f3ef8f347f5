/**
 * Lists and maps: each is one object in a table, or is used where it is in the store, whose layout
 * only Rust knows. The task thread enters it, and queries do under the lock of the tiers.
 */
package io.spillway.collection;
