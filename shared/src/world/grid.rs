//! A spatial index: finding what is in a region without looking at the rest.
//!
//! Asking 20,000 entities whether each of 64 guests can see them is 1,280,000 questions a tick. So
//! each floor is cut into squares, and each entity is filed under the one that it is in. A sight of
//! 700 by 450 px touches about twelve, and an entity is filed again only as it crosses a line.

use std::collections::BTreeMap;

use crate::{Floor, Pos, Rect};

/// A square's side is two to this power, in units: 256 px.
const SIDE_BITS: u32 = 11;

/// In this order, the squares of one row lie together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Square {
    floor: Floor,
    row: i32,
    column: i32,
}

impl Square {
    #[inline]
    fn of(floor: Floor, pos: Pos) -> Self {
        Self {
            floor,
            row: pos.y >> SIDE_BITS,
            column: pos.x >> SIDE_BITS,
        }
    }
}

/// Files small numbers, which stand for entities, by place.
#[derive(Default)]
pub(super) struct Grid {
    /// Only those with something in them, so a world's size costs nothing.
    squares: BTreeMap<Square, Vec<u32>>,
    /// For each number: its square, and its index there.
    filed: Vec<Option<(Square, u32)>>,
}

impl Grid {
    /// Files `number` at a place, or nowhere.
    #[inline]
    pub fn file(&mut self, number: usize, place: Option<(Floor, Pos)>) {
        let square = place.map(|(floor, pos)| Square::of(floor, pos));
        let filed = self.filed.get(number).copied().flatten();
        if filed.map(|(old, _)| old) != square {
            self.refile(number, square);
        }
    }

    /// Gives every number that is in `region`, and some that are near it.
    pub fn near(&self, floor: Floor, region: Rect, mut found: impl FnMut(usize)) {
        let (first, last) = (Square::of(floor, region.min), Square::of(floor, region.max));
        let mut start = first;
        'seek: while start <= last {
            for (&square, numbers) in self.squares.range(start..=last) {
                if !(first.column..=last.column).contains(&square.column) {
                    start.row = square.row + i32::from(square.column >= first.column);
                    continue 'seek;
                }
                for &number in numbers {
                    found(number as usize);
                }
            }
            return;
        }
    }

    fn refile(&mut self, number: usize, square: Option<Square>) {
        if self.filed.len() <= number {
            self.filed.resize(number + 1, None);
        }
        if let Some((old, index)) = self.filed[number].take()
            && let Some(numbers) = self.squares.get_mut(&old)
        {
            numbers.swap_remove(index as usize);
            if let Some(&moved) = numbers.get(index as usize) {
                self.filed[moved as usize] = Some((old, index));
            } else if numbers.is_empty() {
                self.squares.remove(&old);
            }
        }
        if let Some(square) = square {
            let numbers = self.squares.entry(square).or_default();
            self.filed[number] = Some((square, numbers.len() as u32));
            numbers.push(number as u32);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn pos() -> impl Strategy<Value = Pos> {
        let coordinate = || prop_oneof![9 => -9000..9000, 1 => any::<i32>()];
        (coordinate(), coordinate()).prop_map(|(x, y)| Pos::new(x, y))
    }

    proptest! {
        #![proptest_config(crate::seeded::config())]

        #[test]
        fn it_finds_all_that_is_in_a_region_and_little_else(
            moves in prop::collection::vec((0..40usize, prop::option::of((0..2u32, pos()))), 0..200),
            corners in (pos(), pos()),
        ) {
            let mut grid = Grid::default();
            let mut places = [None; 40];
            for (number, place) in moves {
                places[number] = place.map(|(floor, pos)| (Floor(floor), pos));
                grid.file(number, places[number]);
            }
            let region = Rect::new(corners.0, corners.1);
            let mut times_found = [0; 40];
            grid.near(Floor(1), region, |number| times_found[number] += 1);
            for (place, times) in places.into_iter().zip(times_found) {
                let is_in = |region: Rect| {
                    place.is_some_and(|(floor, pos)| floor == Floor(1) && region.contains(pos))
                };
                prop_assert!(times >= u8::from(is_in(region)));
                prop_assert!(times <= u8::from(is_in(region.grown(1 << SIDE_BITS))));
            }
        }
    }
}
