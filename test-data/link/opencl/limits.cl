int least(int first, int second) { return first < second ? first : second; }
