# Made up as the authors' corpus is: mined rules, with KB13 and NL-RX-Turk read as Python regexes.
name: wild+kb13+nl_rx_turk
dialect: python
