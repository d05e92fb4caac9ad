// words :- category : meaning  // weight
// Lines may be added, changed and deleted. X/X marks a word that adds nothing.
in :- NP/N : (lambda $0:<e,t> (count (lambda $1:e ($0 $1))))  // -2.353
museums :- N : (lambda $0:e (museum $0))  // 1.334
parks :- N : (lambda $0:e (park $0))  // 1.218
schools :- N : (lambda $0:e (school $0))  // 1.334
lima :- NP : lima:c  // 1.334
oslo :- NP : oslo:c  // 1.218
perth :- NP : perth:c  // 1.334
