/** Timer queues across the heap and the store. Only the task thread enters it. */
package io.spillway.timer;
