mod traffic;

use super::*;
