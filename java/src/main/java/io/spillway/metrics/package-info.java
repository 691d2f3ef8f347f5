/**
 * The gauges, and the surveys and scans that feed them. The task thread measures, and reporters'
 * threads read what it has published.
 */
package io.spillway.metrics;
