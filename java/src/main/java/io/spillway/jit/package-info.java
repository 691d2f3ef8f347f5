/** What steers the JIT compiler. Any thread may enter it. */
package io.spillway.jit;
