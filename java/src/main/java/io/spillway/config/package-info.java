/**
 * The settings of a backend, once they have been read and checked. They never change, so any thread
 * may read them.
 */
package io.spillway.config;
