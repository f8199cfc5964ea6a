"""Who may do what. A new address or method fails test_access.py until it has a line here.

A * is an object's id, a name or a secret: tests/support/route_fixtures.py has a real one for each.
"""

LET_IN, SIGN_IN, FORBIDDEN, NOT_FOUND = "let in", "asked to sign in", "forbidden", "not found"
ROLES = ("nobody", "participant", "outsider", "administrator", "reader", "researcher")
RULES = {
    "anyone": [LET_IN] * 6,
    # The secret in the address is all that it takes.
    "link": [LET_IN] * 6,
    "signed-in": [SIGN_IN, SIGN_IN, LET_IN, LET_IN, LET_IN, LET_IN],
    "administrator": [SIGN_IN, SIGN_IN, FORBIDDEN, LET_IN, FORBIDDEN, FORBIDDEN],
    "members": [SIGN_IN, SIGN_IN, NOT_FOUND, NOT_FOUND, LET_IN, LET_IN],
    "researchers": [SIGN_IN, SIGN_IN, NOT_FOUND, NOT_FOUND, FORBIDDEN, LET_IN],
    # Of the account, which here is the researcher's.
    "owner": [SIGN_IN, SIGN_IN, NOT_FOUND, NOT_FOUND, NOT_FOUND, LET_IN],
}
TABLE = """
/                                              GET:signed-in
/account/                                      GET:signed-in
/gaze-studies/*/                               GET:members
/healthz                                       GET:anyone
/invitation/*/                                 GET:link
/join/*/                                       GET:link
/marking-studies/*/                            GET:members
/methods/                                      GET:signed-in
/participants/*/                               GET:members
/pointer-studies/*/                            GET:members
/projects/*/                                   GET:members
/projects/*/activity/                          GET:members
/projects/*/attention/                         GET:members
/projects/*/attention/import/                  GET:members
/projects/*/attention/stimuli/                 GET:members
/projects/*/choices/                           GET:members
/projects/*/curves/                            GET:members
/projects/*/files/                             GET:members
/projects/*/gallery/                           GET:members
/projects/*/papers/                            GET:members
/projects/*/publish/                           GET:members
/projects/*/runs/                              GET:members
/projects/*/scene-types/                       GET:members
/projects/*/scenes/                            GET:members
/projects/*/settings/                          GET:members
/projects/*/studies/                           GET:members
/projects/*/viewers/                           GET:members
/public/*/                                     GET:link
/public/*/*.*                                  GET:link
/rating-studies/*/                             GET:members
/runs/*/                                       GET:members
/scenes/*/                                     GET:members
/sign-in/                                      GET:anyone
/sign-in/*/                                    GET:link
/snapshots/*/                                  GET:members
/task/*/                                       GET:link
/trials/*/                                     GET:owner
/try/                                          GET:signed-in
/uploads/*/                                    GET:members
/api/v1/acceptances/                           POST:anyone
/api/v1/archives/                              POST:signed-in
/api/v1/browsers/                              GET:signed-in
/api/v1/browsers/*/                            DELETE:owner
/api/v1/demo/                                  POST:signed-in
/api/v1/gaze-studies/*/                        GET:members  PATCH,DELETE:researchers
/api/v1/gaze-studies/*/points/                 GET:members
/api/v1/gaze-studies/*/scenes/*/heat-map/      GET:members
/api/v1/gaze-studies/*/viewings/               GET:members
/api/v1/gold-scenes/*/                         DELETE:researchers
/api/v1/gold-scenes/*/mask/                    GET:members
/api/v1/invitations/*/                         DELETE:researchers
/api/v1/jobs/*/                                GET:members  DELETE:researchers
/api/v1/jobs/*/retry/                          POST:researchers
/api/v1/join/*/                                POST:link
/api/v1/maps/*/                                GET:members
/api/v1/maps/*/ply/                            GET:members
/api/v1/maps/*/summary/                        GET:members
/api/v1/marking-studies/*/                     GET:members  PATCH,DELETE:researchers
/api/v1/marking-studies/*/files/               GET:members
/api/v1/marking-studies/*/gold-scenes/         GET:members  POST:researchers
/api/v1/marking-studies/*/markings/            GET:members
/api/v1/markings/*/                            PATCH:researchers
/api/v1/markings/*/mask/                       GET:members
/api/v1/members/*/                             DELETE:researchers
/api/v1/methods/                               GET:signed-in
/api/v1/methods/*/weights/                     POST:administrator
/api/v1/participants/*/                        GET:members  PATCH,DELETE:researchers
/api/v1/participants/*/link/                   POST:researchers
/api/v1/pointer-studies/*/                     GET:members  PATCH,DELETE:researchers
/api/v1/pointer-studies/*/points/              GET:members
/api/v1/pointer-studies/*/scenes/*/heat-map/   GET:members
/api/v1/pointer-studies/*/viewings/            GET:members
/api/v1/pointings/*/                           PATCH:researchers
/api/v1/projects/                              GET,POST:signed-in
/api/v1/projects/*/                            GET:members  PATCH,DELETE:researchers
/api/v1/projects/*/archive/                    GET:researchers
/api/v1/projects/*/curves/                     GET:members
/api/v1/projects/*/datasets/                   GET:members  PATCH:researchers
/api/v1/projects/*/differences/                GET:members
/api/v1/projects/*/gaze-studies/               GET:members
/api/v1/projects/*/invitations/                GET:members  POST:researchers
/api/v1/projects/*/jobs/                       GET:members
/api/v1/projects/*/leaderboard/                GET:members
/api/v1/projects/*/marking-studies/            GET:members  POST:researchers
/api/v1/projects/*/members/                    GET:members  POST:researchers
/api/v1/projects/*/papers/*/                   GET:members  POST:researchers
/api/v1/projects/*/pointer-studies/            GET:members  POST:researchers
/api/v1/projects/*/rating-studies/             GET:members  POST:researchers
/api/v1/projects/*/reports/*/                  GET:members
/api/v1/projects/*/reports/*/*.*               GET:members
/api/v1/projects/*/runs/                       GET:members  POST:researchers
/api/v1/projects/*/runs/estimate/              POST:researchers
/api/v1/trained-models/*/file/                 GET:members
/api/v1/projects/*/scene-count/                GET:members
/api/v1/projects/*/scenes/                     GET:members  PATCH:researchers
/api/v1/projects/*/snapshots/                  GET:members  POST:researchers
/api/v1/projects/*/truth-files/                GET:members
/api/v1/projects/*/uploads/                    GET:members  POST:researchers
/api/v1/rating-studies/*/                      GET:members  PATCH,DELETE:researchers
/api/v1/rating-studies/*/files/                GET:members
/api/v1/rating-studies/*/opinions/             GET:members
/api/v1/rating-studies/*/pointings/            GET:members
/api/v1/rating-studies/*/stimuli/              GET:members
/api/v1/rating-studies/*/votes/                GET:members
/api/v1/runs/*/                                GET:members  PATCH,DELETE:researchers
/api/v1/runs/*/cancel/                         POST:researchers
/api/v1/runs/*/files/                          GET:members
/api/v1/runs/*/maps/                           GET:members
/api/v1/runs/*/objects/                        POST:researchers
/api/v1/runs/*/resume/                         POST:researchers
/api/v1/runs/*/retry/                          POST:researchers
/api/v1/runs/*/scenes/*/boxes/                 GET:members  POST:researchers
/api/v1/runs/*/scenes/*/errors/                GET:members
/api/v1/runs/*/scenes/*/errors/layers/         GET:members
/api/v1/runs/*/scenes/*/objects/               GET:members  POST:researchers
/api/v1/runs/*/scenes/*/stages/                GET:members  POST:researchers
/api/v1/runs/*/scenes/*/stages/*/picture/      GET:members
/api/v1/scenes/*/                              GET:members  PATCH,DELETE:researchers
/api/v1/scenes/*/blurred/                      GET:members  POST:researchers
/api/v1/scenes/*/depth-range/                  GET:members
/api/v1/scenes/*/depth/                        GET:members
/api/v1/scenes/*/metres/                       GET:members
/api/v1/scenes/*/picture/                      POST:researchers
/api/v1/scenes/*/position/                     POST:researchers
/api/v1/scenes/*/rgb/                          GET:members
/api/v1/scenes/*/thumbnail/                    GET:members
/api/v1/scenes/*/truths/                       GET:members
/api/v1/schema/                                GET:anyone
/api/v1/session/                               DELETE:signed-in
/api/v1/sign-in-links/                         GET,POST:signed-in
/api/v1/sign-in-links/*/                       DELETE:owner
/api/v1/snapshots/*/                           GET:members  PATCH,DELETE:researchers
/api/v1/snapshots/*/*.*                        GET:members
/api/v1/stimuli/*/picture/                     GET:members
/api/v1/studies/*/duplicate/                   POST:researchers
/api/v1/studies/*/link/                        POST:researchers
/api/v1/studies/*/monitor/                     GET:members
/api/v1/studies/*/participants/                GET:members  POST:researchers
/api/v1/studies/*/roster/                      GET:researchers
/api/v1/studies/*/scenes/                      GET:members
/api/v1/tasks/*/                               GET,POST:link
/api/v1/tasks/*/feedback/                      POST:link
/api/v1/tasks/*/markings/                      POST:link
/api/v1/tasks/*/pointings/                     POST:link
/api/v1/tasks/*/practice/blurred/              GET:link
/api/v1/tasks/*/scenes/*/                      GET:link
/api/v1/tasks/*/scenes/*/blurred/              GET:link
/api/v1/tasks/*/scenes/*/depth/                GET:link
/api/v1/tasks/*/selections/                    POST:link
/api/v1/tasks/*/showings/                      POST:link
/api/v1/tasks/*/summaries/*/                   GET:link
/api/v1/tasks/*/viewings/                      POST:link
/api/v1/tasks/*/votes/                         POST:link
/api/v1/tokens/                                GET,POST:signed-in
/api/v1/tokens/*/                              DELETE:owner
/api/v1/trials/                                GET,POST:signed-in
/api/v1/trials/*/                              GET,PATCH,DELETE:owner
/api/v1/trials/*/*.*                           GET:owner
/api/v1/trials/*/summaries/*/                  GET,POST:owner
/api/v1/truths/*/mask/                         GET:members
/api/v1/truths/*/staple/                       GET:members
/api/v1/truths/*/votes/                        GET:members
/api/v1/uploads/*/                             GET:members  DELETE:researchers
/api/v1/uploads/*/accept/                      POST:researchers
/api/v1/uploads/*/answers/                     GET:researchers  POST:researchers
/api/v1/uploads/*/answers/accept/              POST:researchers
/api/v1/uploads/*/files/                       POST:researchers
/api/v1/uploads/*/fixations/                   GET:researchers  POST:researchers
/api/v1/uploads/*/fixations/accept/            POST:researchers
/api/v1/uploads/*/import/                      POST:researchers
/api/v1/uploads/*/pairing/                     GET:members  POST:researchers
/api/v1/uploads/*/preview/                     GET:members  POST:researchers
/api/v1/uploads/*/preview/accept/              POST:researchers
/api/v1/uploads/*/preview/picture/             GET:members
/api/v1/uploads/*/preview/table/               POST:researchers
/api/v1/viewings/*/                            PATCH:researchers
/api/v1/votes/*/                               PATCH:researchers
"""
