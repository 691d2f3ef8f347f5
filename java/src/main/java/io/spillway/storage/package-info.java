/**
 * Joins a backend's tables to their upkeep, views and metrics, for the packages above. Only the
 * task thread enters it.
 */
package io.spillway.storage;
