# For the plan: the files that a run would set aside. Changes nothing.
@{ strangers = @(Get-StrangerNames $in.claims) }
