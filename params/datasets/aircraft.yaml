dataset: aircraft
