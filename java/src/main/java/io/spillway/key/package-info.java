/**
 * The one definition of when two stream keys, namespaces or map keys are the same: see {@link
 * io.spillway.key.KeyForm}. Each thread that reads or writes keys has forms of its own.
 */
package io.spillway.key;
