//! Seeded bad network links, for quinn or for any UDP game.
