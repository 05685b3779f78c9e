//! Running totals of a link's traffic.

/// What has crossed one direction of a link so far.
///
/// Whatever is in `offered` or `duplicated` but not yet in `delivered` or `dropped` is on its way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Handed to the link by the sender.
    pub offered: Tally,
    /// Come out at the far end, copies included.
    pub delivered: Tally,
    /// Lost, for any cause.
    pub dropped: Tally,
    /// Copies that the link made.
    pub duplicated: Tally,
    /// Marked by the link as having met congestion (ECN's CE), copies not included.
    pub marked: Tally,
}

/// Some packets and their total size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    /// How many packets.
    pub packets: u64,
    /// Their UDP payload.
    pub bytes: u64,
}

#[cfg(not(target_family = "wasm"))]
impl Counts {
    pub(crate) fn add(&mut self, other: Self) {
        self.offered.add(other.offered);
        self.delivered.add(other.delivered);
        self.dropped.add(other.dropped);
        self.duplicated.add(other.duplicated);
        self.marked.add(other.marked);
    }
}

impl Tally {
    #[cfg(not(target_family = "wasm"))]
    fn add(&mut self, other: Self) {
        self.packets += other.packets;
        self.bytes += other.bytes;
    }

    pub(crate) fn count(&mut self, len: usize) {
        self.packets += 1;
        self.bytes += len as u64;
    }
}
