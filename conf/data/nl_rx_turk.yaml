# NL-RX-Turk (Locascio et al., 2016), in the brics dialect.
name: nl_rx_turk
