//! The dungeon: four floors, each a row of rooms with a task that opens the way to the next.
//!
//! It is the scene that uses all of the library, and only through its public API.
//!
//! | Module | Runs on | Shows |
//! |---|---|---|
//! | `hero` | Both ends | Doors, blockers, the ferry, the crate, predicted stairs |
//! | `weapons` | Both ends | Arrows, bombs and a cleave; hitboxes that turn with the boss |
//! | `rules` | Both ends | Pick-ups, and what each hit does to its target |
//! | `sight` | The host | What each guest is sent, what is hidden from it, and what goes first |
//! | `delve`, `storey`, `puzzle`, `boss`, `loot` | The host | The game itself |

pub(crate) mod boss;
pub(crate) mod delve;
pub(crate) mod hero;
mod loot;
mod map;
mod puzzle;
mod quest;
pub(crate) mod rules;
mod sight;
pub(crate) mod storey;
mod things;
pub(crate) mod weapons;

pub use boss::{Act, Boss, STING};
pub use hero::{DOWN_STEPS, Pack, USE_REACH};
pub use map::{FLOORS, Map, Route, TILE, Tile};
pub use puzzle::PLATE_REACH;
pub use quest::{Friend, Quest, Task};
pub use things::{Loot, Thing};
pub use weapons::{BOMB_COOLDOWN, BOMB_RANGE};
