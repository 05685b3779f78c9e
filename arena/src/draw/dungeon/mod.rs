//! Drawing what only the dungeon has.

pub(super) mod boss;
pub(super) mod hud;
pub(super) mod things;
pub(super) mod tiles;
