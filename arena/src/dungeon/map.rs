//! The floors' plans, read from the text in `floors/`.
//!
//! | Letter | Is | Letter | Is |
//! |---|---|---|---|
//! | `#`, `T` | Wall, pillar | `L`, `P`, `C` | Lever, plate, crystal |
//! | `_`, `v`, `~` | Pit, a bat over one, the ferry's lane | `f` | Where to stand to shoot a crystal |
//! | `@`, `>` | Start, stairs | `c`, `k` | Crate, spare crate |
//! | `\|`, `X` | The gate or cracked wall that ends a room | `o`, `$`, `W`, `B` | Pot; chest of gold, with a sword, with a bow |
//! | `D` | Door | `s`, `b`, `m`, `g`, `a` | Slime, bat, mushroom, golem; where more come up |
//! | `%` | The cracked wall of a vault | `Z`, `K` | The boss, the crown |

use std::collections::VecDeque;
use std::sync::LazyLock;

use backswing_shared::{Pos, Rect};

use super::Task::{self, *};
use super::things::square;
use crate::{Scene, px};

/// The side of a tile, in units.
pub const TILE: i32 = px(48);
/// How many floors there are.
pub const FLOORS: u8 = 4;

const SIDES: [(i32, i32); 4] = [(1, 0), (-1, 0), (0, 1), (0, -1)];
const CORNERS: [(i32, i32); 4] = [(1, 1), (-1, 1), (1, -1), (-1, -1)];

static MAPS: LazyLock<[Map; FLOORS as usize]> = LazyLock::new(|| {
    [
        Map::read(
            "The Cellars",
            include_str!("floors/cellars.txt"),
            &[Lever, Clear, Plates, Rubble, Stairs],
        ),
        Map::read(
            "The Chasm",
            include_str!("floors/chasm.txt"),
            &[Crystals, Plates, Clear, Hold, Stairs],
        ),
        Map::read(
            "The Forge",
            include_str!("floors/forge.txt"),
            &[Rubble, Hold, Crystals, Clear, Stairs],
        ),
        Map::read(
            "The Lair",
            include_str!("floors/lair.txt"),
            &[Plates, Boss, Crown],
        ),
    ]
});

/// The plan of one floor.
pub struct Map {
    /// What the screen calls it.
    pub name: &'static str,
    /// The task of each room, in the order in which they are reached.
    pub tasks: &'static [Task],
    width: i32,
    tiles: Vec<Tile>,
    /// The first place in each room.
    entrances: Vec<Pos>,
}

/// One square of a plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tile {
    /// Its letter in the plan.
    pub letter: u8,
    /// Its room. A gate belongs to the room that it ends.
    pub room: u8,
    /// Whether it lies behind the cracked wall of a vault.
    pub is_secret: bool,
}

impl Tile {
    const ROCK: Self = Self {
        letter: b'#',
        room: u8::MAX,
        is_secret: false,
    };

    /// Whether it stops everything.
    pub fn is_wall(self) -> bool {
        matches!(self.letter, b'#' | b'T')
    }

    /// Whether it stops only what walks. Crystals stand on spires in a pit.
    pub fn is_pit(self) -> bool {
        matches!(self.letter, b'_' | b'~' | b'C' | b'v')
    }

    /// Whether it can be stood on.
    pub fn is_ground(self) -> bool {
        !self.is_wall() && !self.is_pit()
    }

    /// Whether a player can get there, on foot or by ferry.
    fn is_passable(self) -> bool {
        self.letter == b'~' || self.is_ground()
    }
}

impl Map {
    /// The floor at this depth, from 1, or the nearest that there is.
    pub fn at(depth: u8) -> &'static Self {
        &MAPS[usize::from(depth.clamp(1, FLOORS) - 1)]
    }

    /// The floor of a scene, if that is in the dungeon.
    pub fn of(scene: Scene) -> Option<&'static Self> {
        scene.depth().map(Self::at)
    }

    /// How many tiles wide and high it is.
    pub fn size(&self) -> (i32, i32) {
        (self.width, self.tiles.len() as i32 / self.width)
    }

    /// The tile in a column and a row. Outside the plan there is rock.
    pub fn tile(&self, column: i32, row: i32) -> Tile {
        self.index(column, row)
            .map_or(Tile::ROCK, |index| self.tiles[index])
    }

    /// The tile under a place.
    pub fn under(&self, pos: Pos) -> Tile {
        self.tile(pos.x.div_euclid(TILE), pos.y.div_euclid(TILE))
    }

    /// Every tile, with its middle.
    pub fn tiles(&self) -> impl Iterator<Item = (Pos, Tile)> {
        (0..)
            .zip(&self.tiles)
            .map(|(index, &tile)| (middle(index % self.width, index / self.width), tile))
    }

    /// Where a letter stands in a room.
    pub fn places(&self, letter: u8, room: u8) -> Vec<Pos> {
        self.tiles()
            .filter(|(_, tile)| tile.letter == letter && tile.room == room)
            .map(|(pos, _)| pos)
            .collect()
    }

    /// Where the stairs are. On the last floor, that is its start.
    pub fn stairs(&self) -> Pos {
        self.entrances[self.entrances.len() - 1]
    }

    /// Where the player in `seat` starts in a room, and gets up again there.
    pub fn entrance(&self, room: u8, seat: u8) -> Pos {
        let place = self.entrances[usize::from(room).min(self.tasks.len() - 1)];
        // A start has room around it, and a room's first tile is in a corridor.
        let spread = if room == 0 { TILE } else { px(4) };
        let (right, down) = [(0, 0), (-1, -1), (-1, 1), (1, -1), (1, 1)][usize::from(seat % 5)];
        place + Pos::new(right * spread, down * spread)
    }

    /// A few boxes that together cover the `wanted` tiles.
    pub(crate) fn boxes(&self, wanted: fn(Tile) -> bool) -> Vec<Rect> {
        let (width, height) = self.size();
        let mut boxes: Vec<Rect> = Vec::new();
        for row in 0..height {
            let mut column = 0;
            while column < width {
                let end = (column..width)
                    .find(|&end| !wanted(self.tile(end, row)))
                    .unwrap_or(width);
                if end > column {
                    let run = Rect::new(
                        square(middle(column, row), 1).min,
                        square(middle(end - 1, row), 1).max,
                    );
                    let is_above = |other: &&mut Rect| {
                        (other.min.x, other.max.x, other.max.y) == (run.min.x, run.max.x, run.min.y)
                    };
                    match boxes.iter_mut().find(is_above) {
                        Some(above) => above.max.y = run.max.y,
                        None => boxes.push(run),
                    }
                }
                column = end + 1;
            }
        }
        boxes
    }

    /// The ways to `goal` from everywhere, as if every gate were open.
    pub fn route(&'static self, goal: Pos) -> Route {
        let mut steps = vec![u16::MAX; self.tiles.len()];
        let mut queue = VecDeque::from([(goal.x.div_euclid(TILE), goal.y.div_euclid(TILE), 0)]);
        while let Some((column, row, count)) = queue.pop_front() {
            let Some(index) = self.index(column, row) else {
                continue;
            };
            let tile = self.tiles[index];
            if steps[index] == u16::MAX && (count == 0 || tile.is_passable()) {
                steps[index] = count;
                for (right, down) in SIDES {
                    queue.push_back((column + right, row + down, count + 1));
                }
            }
        }
        Route {
            map: self,
            goal,
            steps,
        }
    }

    fn index(&self, column: i32, row: i32) -> Option<usize> {
        let (width, height) = self.size();
        ((0..width).contains(&column) && (0..height).contains(&row))
            .then(|| (row * width + column) as usize)
    }

    /// Finds the rooms by flooding out from the start. The next one begins behind each gate.
    fn read(name: &'static str, plan: &str, tasks: &'static [Task]) -> Self {
        let letters = plan.lines().flat_map(str::bytes);
        let mut map = Self {
            name,
            tasks,
            width: plan.lines().map(str::len).max().unwrap_or(1) as i32,
            tiles: letters
                .map(|letter| Tile {
                    letter,
                    ..Tile::ROCK
                })
                .collect(),
            entrances: Vec::new(),
        };
        let start = map.places(b'@', u8::MAX)[0];
        let ends_room = |letter| matches!(letter, b'|' | b'X');
        let mut queue = VecDeque::from([(
            start.x / TILE,
            start.y / TILE,
            Tile {
                room: 0,
                ..Tile::ROCK
            },
        )]);
        while let Some((column, row, from)) = queue.pop_front() {
            let Some(index) = map.index(column, row) else {
                continue;
            };
            let tile = &mut map.tiles[index];
            if tile.is_wall() || tile.room != u8::MAX {
                continue;
            }
            tile.room = from.room + u8::from(ends_room(from.letter) && !ends_room(tile.letter));
            tile.is_secret = from.is_secret || (from.letter == b'%' && tile.letter != b'%');
            if usize::from(tile.room) == map.entrances.len() {
                map.entrances.push(middle(column, row));
            }
            for (right, down) in SIDES {
                queue.push_back((column + right, row + down, *tile));
            }
        }
        let stairs = map.places(b'>', tasks.len() as u8 - 1);
        map.entrances.push(stairs.first().copied().unwrap_or(start));
        map
    }
}

/// How many steps each tile of a floor is from one goal.
pub struct Route {
    map: &'static Map,
    goal: Pos,
    steps: Vec<u16>,
}

impl Route {
    /// Whether this leads to the tile of `goal` on that floor.
    pub fn leads_to(&self, map: &Map, goal: Pos) -> bool {
        std::ptr::eq(self.map, map) && middle_of(self.goal) == middle_of(goal)
    }

    /// The middle of the next tile on the way, unless `from` is at the goal or cut off from it.
    pub fn next(&self, from: Pos) -> Option<Pos> {
        let (column, row) = (from.x.div_euclid(TILE), from.y.div_euclid(TILE));
        let steps = |(right, down): (i32, i32)| {
            let index = self.map.index(column + right, row + down);
            index.map_or(u16::MAX, |index| self.steps[index])
        };
        let cuts_no_corner =
            |&(right, down): &(i32, i32)| steps((right, 0)).max(steps((0, down))) < u16::MAX;
        let corners = CORNERS.into_iter().filter(cuts_no_corner);
        let (right, down) = SIDES
            .into_iter()
            .chain(corners)
            .min_by_key(|&way| steps(way))?;
        (steps((right, down)) < steps((0, 0))).then(|| middle(column + right, row + down))
    }
}

/// The middle of the tile that `pos` is on.
pub(crate) fn middle_of(pos: Pos) -> Pos {
    let corner = Pos::new(pos.x.rem_euclid(TILE), pos.y.rem_euclid(TILE));
    pos - corner + middle(0, 0)
}

fn middle(column: i32, row: i32) -> Pos {
    Pos::new(column * TILE + TILE / 2, row * TILE + TILE / 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_room_holds_what_its_task_needs_within_reach_of_the_start() {
        for map in (1..=FLOORS).map(Map::at) {
            assert_eq!(map.entrances.len(), map.tasks.len() + 1, "{}", map.name);
            for (room, task) in (0..).zip(map.tasks) {
                let needs: &[u8] = match task {
                    Lever => b"L|",
                    Clear => b"a|",
                    Plates | Hold => b"Pk|",
                    Crystals => b"f|",
                    Rubble => b"X",
                    Stairs => b">",
                    Boss => b"Za|",
                    Crown => b"K",
                };
                for &letter in needs {
                    let places = map.places(letter, room);
                    let is_in_reach = |&place| map.route(place).next(map.entrance(0, 0)).is_some();
                    assert!(
                        !places.is_empty() && places.iter().all(is_in_reach),
                        "{}, room {room}: {}",
                        map.name,
                        char::from(letter)
                    );
                }
            }
        }
    }

    #[test]
    fn boxes_cover_the_walls_and_nothing_else() {
        let map = Map::at(2);
        let boxes = map.boxes(Tile::is_wall);
        for (pos, tile) in map.tiles() {
            assert_eq!(boxes.iter().any(|wall| wall.contains(pos)), tile.is_wall());
        }
    }
}
