//! Switches with which a test or a lesson shows what a technique is for. No user can reach them.

/// A technique with no setting of its own. Tests switch one off, to show what it is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Technique {
    /// The host evens out the movement that others see.
    Pacing,
    /// The host sends less on a full link.
    RateControl,
    /// An extrapolation error fades out instead of snapping.
    ErrorSmoothing,
    /// The two copies of an input packet leave a step apart.
    Stagger,
    /// QUIC's congestion window is fixed.
    FixedWindow,
    /// QUIC acknowledges seldom.
    SparseAcks,
    /// A 64-bit host's connection ids are a byte longer than a 32-bit one's can be.
    LongConnectionIds,
}

impl Technique {
    fn bit(self) -> u8 {
        1 << self as u8
    }
}

/// The techniques that are switched off: none, except in tests.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Techniques {
    off: u8,
}

impl Techniques {
    /// These, less one.
    #[must_use]
    pub fn without(self, technique: Technique) -> Self {
        Self {
            off: self.off | technique.bit(),
        }
    }

    /// Whether a technique is on.
    pub fn has(self, technique: Technique) -> bool {
        self.off & technique.bit() == 0
    }
}
