//! Splitting a snapshot into datagrams, and putting it together again.

use std::collections::BTreeMap;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::{MAX_DATAGRAM, Malformed, pack, unpack_front};
use crate::Tick;

const MAX_PARTS: usize = 100;

/// The longest [`Label`], and what it leaves of the largest datagram.
const LABEL_BYTES: usize = 7;
const PART_BYTES: usize = MAX_DATAGRAM - LABEL_BYTES;

/// The largest snapshot that can be sent.
pub const MAX_SNAPSHOT_BYTES: usize = MAX_PARTS * PART_BYTES;

/// How many unfinished snapshots to wait for: more than jitter can interleave.
const MAX_UNFINISHED: usize = 16;

#[derive(Serialize, Deserialize)]
struct Label {
    tick: Tick,
    index: u8,
    count: u8,
}

/// How many datagrams of `max_datagram` bytes `snapshot` takes, unless that is too many.
pub fn count_parts(snapshot: &[u8], max_datagram: usize) -> Option<usize> {
    let count = snapshot.len().div_ceil(max_datagram - LABEL_BYTES);
    (count <= MAX_PARTS).then_some(count)
}

/// The datagrams that carry `snapshot`, given that it [can be split](count_parts) so.
pub fn split_snapshot(
    tick: Tick,
    snapshot: &[u8],
    max_datagram: usize,
) -> impl ExactSizeIterator<Item = Bytes> {
    let parts = snapshot.chunks(max_datagram - LABEL_BYTES);
    let count = parts.len() as u8;
    (0..count).zip(parts).map(move |(index, part)| {
        let label = pack(&Label { tick, index, count });
        Bytes::from([&label, part].concat())
    })
}

/// Collects datagrams until a snapshot is whole.
#[derive(Default)]
pub struct Reassembler {
    unfinished: BTreeMap<Tick, Vec<Option<Vec<u8>>>>,
}

impl Reassembler {
    /// Takes a datagram, and gives the snapshot that it completes, if any.
    pub fn insert(&mut self, datagram: &[u8]) -> Result<Option<(Tick, Vec<u8>)>, Malformed> {
        let (Label { tick, index, count }, part) = unpack_front(datagram)?;
        let (index, count) = (usize::from(index), usize::from(count));
        if index >= count || count > MAX_PARTS || part.len() > PART_BYTES {
            return Err(Malformed("a snapshot part out of range"));
        }
        let parts = self
            .unfinished
            .entry(tick)
            .or_insert_with(|| vec![None; count]);
        if parts.len() != count {
            return Err(Malformed("snapshot parts that disagree on their number"));
        }
        parts[index] = Some(part.to_vec());
        if parts.iter().all(Option::is_some) {
            let mut whole = Vec::new();
            for part in parts.iter().flatten() {
                whole.extend_from_slice(part);
            }
            self.unfinished.remove(&tick);
            return Ok(Some((tick, whole)));
        }
        if self.unfinished.len() > MAX_UNFINISHED {
            self.unfinished.pop_first();
        }
        Ok(None)
    }

    /// The bytes that have come of the newest unfinished snapshot, and about how many it has.
    pub fn progress(&self) -> Option<(usize, usize)> {
        let (_, parts) = self.unfinished.last_key_value()?;
        let received = parts.iter().flatten().map(Vec::len).sum();
        Some((received, parts.len() * PART_BYTES))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_snapshot_appears_only_when_its_last_part_arrives() {
        let snapshot: Vec<u8> = (0..MAX_SNAPSHOT_BYTES).map(|n| (n % 251) as u8).collect();
        let mut parts: Vec<_> = split_snapshot(Tick(u32::MAX), &snapshot, MAX_DATAGRAM).collect();
        assert!(parts.iter().all(|part| part.len() <= MAX_DATAGRAM));

        let late = parts.remove(3);
        let mut reassembler = Reassembler::default();
        for part in parts.iter().rev().chain(&parts) {
            assert_eq!(reassembler.insert(part), Ok(None));
        }
        assert_eq!(
            reassembler.insert(&late),
            Ok(Some((Tick(u32::MAX), snapshot)))
        );
    }

    #[test]
    fn unfinished_snapshots_do_not_pile_up() {
        let mut reassembler = Reassembler::default();
        for tick in 0..1000 {
            let mut parts = split_snapshot(Tick(tick), &[0; 2000], MAX_DATAGRAM);
            reassembler.insert(&parts.next().unwrap()).unwrap();
        }
        assert_eq!(reassembler.unfinished.len(), MAX_UNFINISHED);
    }
}
