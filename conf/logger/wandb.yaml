mode: auto  # online if you are logged in, else offline; or offline, or disabled
project: reanalogy
entity: null
name: null
tags: []
