//! STUN's messages (RFC 8489), as far as a TURN client over UDP needs them.
//!
//! A message is a type, a length, a fixed cookie and a transaction's id, and then attributes: each
//! a type, a length, and a value that is padded to four bytes.

#![allow(missing_docs, reason = "the names are the RFC's")]

use std::net::{IpAddr, SocketAddr};

use ring::hmac;

pub const ALLOCATE: u16 = 0x003;
pub const REFRESH: u16 = 0x004;
pub const DATA_INDICATION: u16 = 0x007;
pub const CREATE_PERMISSION: u16 = 0x008;
pub const CHANNEL_BIND: u16 = 0x009;

pub const USERNAME: u16 = 0x0006;
pub const MESSAGE_INTEGRITY: u16 = 0x0008;
pub const ERROR_CODE: u16 = 0x0009;
pub const CHANNEL_NUMBER: u16 = 0x000c;
pub const LIFETIME: u16 = 0x000d;
pub const XOR_PEER_ADDRESS: u16 = 0x0012;
pub const DATA: u16 = 0x0013;
pub const REALM: u16 = 0x0014;
pub const NONCE: u16 = 0x0015;
pub const XOR_RELAYED_ADDRESS: u16 = 0x0016;
pub const REQUESTED_ADDRESS_FAMILY: u16 = 0x0017;
pub const REQUESTED_TRANSPORT: u16 = 0x0019;
pub const XOR_MAPPED_ADDRESS: u16 = 0x0020;

pub const IPV4: u8 = 1;
pub const IPV6: u8 = 2;

const COOKIE: [u8; 4] = [0x21, 0x12, 0xa4, 0x42];
const HEADER_BYTES: usize = 20;
const ATTRIBUTE_HEADER_BYTES: usize = 4;
const INTEGRITY_BYTES: usize = 20;

/// Which bits of a message's type hold its class.
const CLASS_BITS: u16 = 0x0110;

pub type TransactionId = [u8; 12];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Request = 0x0000,
    Indication = 0x0010,
    Success = 0x0100,
    Error = 0x0110,
}

/// What signs messages under long-term credentials.
pub struct Key(hmac::Key);

impl Key {
    pub fn new(username: &str, realm: &[u8], password: &str) -> Self {
        let joined = [username.as_bytes(), realm, password.as_bytes()].join(&b':');
        Self(hmac::Key::new(
            hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY,
            &md5::compute(joined).0,
        ))
    }
}

/// A message whose header and lengths are sound.
pub struct Message<'a> {
    pub method: u16,
    pub class: Class,
    pub id: TransactionId,
    bytes: &'a [u8],
}

impl<'a> Message<'a> {
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let (kind, rest) = split_u16(bytes)?;
        let (length, rest) = split_u16(rest)?;
        let (&id, mut attributes) = rest.strip_prefix(&COOKIE)?.split_first_chunk()?;
        if kind >> 14 != 0 || usize::from(length) != attributes.len() {
            return None;
        }
        while !attributes.is_empty() {
            (_, _, attributes) = split_attribute(attributes)?;
        }
        let classes = [
            Class::Request,
            Class::Indication,
            Class::Success,
            Class::Error,
        ];
        Some(Self {
            method: kind & !CLASS_BITS,
            class: classes
                .into_iter()
                .find(|&class| class as u16 == kind & CLASS_BITS)?,
            id,
            bytes,
        })
    }

    /// The value of the first attribute of this type.
    pub fn get(&self, wanted: u16) -> Option<&'a [u8]> {
        self.find(wanted).map(|(_, value)| value)
    }

    pub fn number(&self, wanted: u16) -> Option<u32> {
        Some(u32::from_be_bytes(self.get(wanted)?.try_into().ok()?))
    }

    pub fn address(&self, wanted: u16) -> Option<SocketAddr> {
        let (family, rest) = split_u16(self.get(wanted)?)?;
        let (port, ip) = split_u16(rest)?;
        let ip = match family as u8 {
            IPV4 => IpAddr::from(<[u8; 4]>::try_from(ip).ok()?),
            IPV6 => IpAddr::from(<[u8; 16]>::try_from(ip).ok()?),
            _ => return None,
        };
        Some(xor(SocketAddr::new(ip, port), &self.id))
    }

    /// An error's code, such as 401, and the server's own words for it.
    pub fn error(&self) -> Option<(u16, &'a [u8])> {
        let (&[_, _, hundreds, rest], reason) = self.get(ERROR_CODE)?.split_first_chunk()?;
        Some((u16::from(hundreds & 7) * 100 + u16::from(rest), reason))
    }

    pub fn is_signed_by(&self, key: &Key) -> bool {
        self.find(MESSAGE_INTEGRITY).is_some_and(|(start, tag)| {
            let signed = as_signed(&self.bytes[..start]);
            hmac::verify(&key.0, &signed, tag).is_ok()
        })
    }

    /// Where an attribute starts, and its value. Those after the signature don't count.
    fn find(&self, wanted: u16) -> Option<(usize, &'a [u8])> {
        let mut rest = &self.bytes[HEADER_BYTES..];
        loop {
            let (kind, value, after) = split_attribute(rest)?;
            if kind == wanted {
                return Some((self.bytes.len() - rest.len(), value));
            }
            if kind == MESSAGE_INTEGRITY {
                return None;
            }
            rest = after;
        }
    }
}

/// A message that is being written.
#[must_use]
pub struct Builder {
    id: TransactionId,
    bytes: Vec<u8>,
}

impl Builder {
    pub fn new(method: u16, class: Class, id: TransactionId) -> Self {
        let kind = method | class as u16;
        let bytes = [&kind.to_be_bytes()[..], &[0, 0], &COOKIE, &id].concat();
        Self { id, bytes }
    }

    pub fn with(mut self, kind: u16, value: &[u8]) -> Self {
        self.bytes.extend(kind.to_be_bytes());
        self.bytes.extend((value.len() as u16).to_be_bytes());
        self.bytes.extend(value);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        self
    }

    pub fn with_address(self, kind: u16, address: SocketAddr) -> Self {
        let address = xor(address, &self.id);
        let (family, ip) = match address.ip() {
            IpAddr::V4(ip) => (IPV4, ip.octets().to_vec()),
            IpAddr::V6(ip) => (IPV6, ip.octets().to_vec()),
        };
        let value = [&[0, family][..], &address.port().to_be_bytes(), &ip].concat();
        self.with(kind, &value)
    }

    pub fn finish(mut self) -> Vec<u8> {
        let length = self.bytes.len() - HEADER_BYTES;
        set_length(&mut self.bytes, length);
        self.bytes
    }

    pub fn sign(self, key: &Key) -> Vec<u8> {
        let tag = hmac::sign(&key.0, &as_signed(&self.bytes));
        self.with(MESSAGE_INTEGRITY, tag.as_ref()).finish()
    }
}

/// What a signature covers: all that comes before it, with a length that ends just after it.
fn as_signed(before: &[u8]) -> Vec<u8> {
    let mut signed = before.to_vec();
    let length = before.len() - HEADER_BYTES + ATTRIBUTE_HEADER_BYTES + INTEGRITY_BYTES;
    set_length(&mut signed, length);
    signed
}

fn set_length(message: &mut [u8], length: usize) {
    message[2..4].copy_from_slice(&(length as u16).to_be_bytes());
}

/// Addresses are masked, because some routers rewrite any that they find in a packet.
fn xor(address: SocketAddr, id: &TransactionId) -> SocketAddr {
    fn masked<const N: usize>(octets: [u8; N], mask: &[u8]) -> [u8; N] {
        std::array::from_fn(|index| octets[index] ^ mask[index])
    }
    let mask = [&COOKIE[..], id].concat();
    let ip = match address.ip() {
        IpAddr::V4(ip) => IpAddr::from(masked(ip.octets(), &mask)),
        IpAddr::V6(ip) => IpAddr::from(masked(ip.octets(), &mask)),
    };
    let port = masked(address.port().to_be_bytes(), &mask);
    SocketAddr::new(ip, u16::from_be_bytes(port))
}

/// An attribute's type and value, and what follows it.
fn split_attribute(bytes: &[u8]) -> Option<(u16, &[u8], &[u8])> {
    let (kind, rest) = split_u16(bytes)?;
    let (length, rest) = split_u16(rest)?;
    let length = usize::from(length);
    let (padded, rest) = rest.split_at_checked(length.next_multiple_of(4))?;
    Some((kind, &padded[..length], rest))
}

fn split_u16(bytes: &[u8]) -> Option<(u16, &[u8])> {
    let (&first, rest) = bytes.split_first_chunk()?;
    Some((u16::from_be_bytes(first), rest))
}

/// A packet on a channel: four bytes of framing, where a STUN message would take 36.
pub fn channel_data(channel: u16, payload: &[u8]) -> Vec<u8> {
    let length = payload.len() as u16;
    [&channel.to_be_bytes()[..], &length.to_be_bytes(), payload].concat()
}

/// The channel and the payload, if `bytes` is such a packet.
pub fn parse_channel_data(bytes: &[u8]) -> Option<(u16, &[u8])> {
    let (channel, rest) = split_u16(bytes)?;
    let (length, rest) = split_u16(rest)?;
    let payload = rest.get(..usize::from(length))?;
    (channel >> 14 == 1).then_some((channel, payload))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hex(bytes: &[u8]) -> String {
        bytes.iter().map(|byte| format!("{byte:02x}")).collect()
    }

    #[test]
    fn a_request_is_signed_as_in_the_rfcs_test_vector() {
        // RFC 5769, section 2.4.
        let id = *b"\x78\xad\x34\x33\xc6\xad\x72\xc0\x29\xda\x41\x2e";
        let key = Key::new("マトリックス", b"example.org", "TheMatrIX");
        let mut bytes = Builder::new(1, Class::Request, id)
            .with(USERNAME, "マトリックス".as_bytes())
            .with(NONCE, b"f//499k954d6OL34oL9FSTvy64sA")
            .with(REALM, b"example.org")
            .sign(&key);
        assert_eq!(
            hex(&bytes[96..]),
            "f67024656dd64a3e02b8e0712e85c9a28ca89666"
        );
        assert!(Message::parse(&bytes).unwrap().is_signed_by(&key));
        bytes[30] ^= 1;
        assert!(!Message::parse(&bytes).unwrap().is_signed_by(&key));
    }

    #[test]
    fn addresses_are_masked_as_in_the_rfcs_test_vectors() {
        // RFC 5769, sections 2.2 and 2.3.
        let id = *b"\xb7\xe7\xa7\x01\xbc\x34\xd6\x86\xfa\x87\xdf\xae";
        for (address, masked) in [
            ("192.0.2.1:32853", "0001a147e112a643"),
            (
                "[2001:db8:1234:5678:11:2233:4455:6677]:32853",
                "0002a1470113a9faa5d3f179bc25f4b5bed2b9d9",
            ),
        ] {
            let address = address.parse().unwrap();
            let bytes = Builder::new(1, Class::Success, id)
                .with_address(XOR_MAPPED_ADDRESS, address)
                .finish();
            assert_eq!(hex(&bytes[24..]), masked);
            let read = Message::parse(&bytes).unwrap().address(XOR_MAPPED_ADDRESS);
            assert_eq!(read, Some(address));
        }
    }

    #[test]
    fn what_follows_the_signature_is_ignored() {
        let key = Key::new("user", b"realm", "password");
        let (id, lifetime) = ([0; 12], 600u32.to_be_bytes());
        let bytes = Builder::new(REFRESH, Class::Success, id).sign(&key);
        let extended = Builder { id, bytes }.with(LIFETIME, &lifetime).finish();
        let message = Message::parse(&extended).unwrap();
        assert!(message.is_signed_by(&key) && message.get(LIFETIME).is_none());
    }
}
