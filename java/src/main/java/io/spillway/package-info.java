/**
 * Spillway's public API: the state backend, its options and the batching sink. Every other package
 * is internal.
 */
package io.spillway;
