/** The blocking side of the cache: codecs, loaders, the local level and background work. Not public API. */
@NullMarked
package dev.leasehold.cache.internal;

import org.jspecify.annotations.NullMarked;
