//! Every distinct mark of a replay. Most repeat from frame to frame, so frames hold only numbers.

use std::collections::HashMap;

use backswing_arena::draw::{Area, Mark};
use serde::Serialize;

use super::camera::overlap;

#[derive(Default, Serialize)]
#[serde(transparent)]
pub(crate) struct Marks {
    all: Vec<Mark>,
    #[serde(skip)]
    numbers: HashMap<Mark, usize>,
    /// The numbers of the last picture. The next one has the same ground, which saves looking it
    /// up.
    #[serde(skip)]
    last: Vec<usize>,
}

impl Marks {
    /// Numbers those of `marks` that can be seen in `drawn`.
    pub fn number(&mut self, marks: &[Mark], drawn: Area) -> Vec<usize> {
        let mut numbers = Vec::with_capacity(self.last.len());
        for mark in marks.iter().filter(|mark| reaches(mark, drawn)) {
            let number = match self.last.get(numbers.len()) {
                Some(&number) if self.all[number] == *mark => number,
                _ => *self.numbers.entry(*mark).or_insert_with(|| {
                    self.all.push(*mark);
                    self.all.len() - 1
                }),
            };
            numbers.push(number);
        }
        self.last.clone_from(&numbers);
        numbers
    }

    /// Adds all of `other` at the end, and gives the number that its first now has.
    pub fn append(&mut self, other: Self) -> usize {
        let first = self.all.len();
        self.all.extend(other.all);
        first
    }
}

fn reaches(mark: &Mark, drawn: Area) -> bool {
    match *mark {
        Mark::Sprite { from, at, style } => {
            let zoom = i32::from(style.zoom);
            overlap(Area::new(at.x, at.y, from.w * zoom, from.h * zoom), drawn)
        }
        Mark::Fill { area, .. } => overlap(area, drawn),
        Mark::Line { .. } | Mark::Arc { .. } => true,
    }
}
