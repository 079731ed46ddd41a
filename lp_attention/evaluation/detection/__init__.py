"""How well and how cheaply faces are found, beside YuNet and a Haar cascade."""
