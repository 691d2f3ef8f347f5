/**
 * The sizes that Spillway refuses, copies that survive a serializer without them, and the errors
 * that name a state and stop its backend. A check belongs to one thread.
 */
package io.spillway.limits;
