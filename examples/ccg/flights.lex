// A small lexicon for flight requests. Each line is: words :- category : meaning

show me :- S/N : (lambda $f:<e,t> $f)
how many :- S/N : (lambda $f:<e,t> (count:<<e,t>,i> $f))
flight :- N : flight:<e,t>
flights :- N : flight:<e,t>
please :- X/X : (lambda $x:e $x)

from :- (N\N)/NP : (lambda $y:e (lambda $f:<e,t> (lambda $x:e (and:<t*,t> ($f $x) (from:<e,<ci,t>> $x $y)))))
to :- (N\N)/NP : (lambda $y:e (lambda $f:<e,t> (lambda $x:e (and:<t*,t> ($f $x) (to:<e,<ci,t>> $x $y)))))
one way :- N/N : (lambda $f:<e,t> (lambda $x:e (and:<t*,t> ($f $x) (one_way:<e,t> $x))))
nonstop :- N/N : (lambda $f:<e,t> (lambda $x:e (and:<t*,t> ($f $x) (nonstop:<e,t> $x))))
northwest air :- N/N : (lambda $f:<e,t> (lambda $x:e (and:<t*,t> ($f $x) (airline:<e,<al,t>> $x NWA:al))))
the latest :- NP/N : (lambda $f:<e,t> (argmax:<<e,t>,<<e,i>,e>> $f departure:<e,i>))

boston :- NP : BOS:ci
prague :- NP : PRG:ci
lisbon :- NP : LIS:ci
