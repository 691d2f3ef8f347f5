/** Estimates the heap that objects take. A sizer belongs to one thread. */
package io.spillway.size;
